// Statements may come before the call of another constructor.
class Prologue extends Exception {
    final int size;

    Prologue(int size) {
        int half = size / 2;
        for (int i = 0; i < half; i++) size--;
        this.size = size;
        // The superclass comes last.
        super("half is " + half);
        assert this.size == size;
    }
}
