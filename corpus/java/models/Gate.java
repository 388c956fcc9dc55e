/** Enums, fields and calls. A coin in an open gate is kept, but not counted. */
class Gate {
    enum Event { COIN, PUSH }

    static final int FARE = 2;
    private final int[] counts = new int[2];
    private boolean open;
    private int takings;
    //@ private invariant takings >= 0;

    private void handle(Event event) {
        switch (event) {
            case COIN -> {
                takings += open ? 0 : FARE;
                open = true;
            }
            case PUSH -> open = false;
        }
        counts[event.ordinal()]++;
    }

    //@ ensures counts[0] + counts[1] == \old(counts[0] + counts[1]) + 2;
    void two(Event first, Event second) {
        handle(first);
        handle(second);
    }

    void audit(Event first, Event second) {
        two(first, second);
        assert takings == FARE * counts[0];
    }

    //@ requires 0 <= people && people <= 6;
    int share(int people) {
        return 60 / (people - 4);
    }
}
