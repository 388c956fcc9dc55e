/** A copy of an array, back to front. */
class Reverse {
    //@ requires a != null;
    static int[] run(int[] a) {
        int[] b = new int[a.length];
        // known: (\forall int k; 0 <= k && k < i; b[k] == a[b.length - 1 - k])
        for (int i = 0; i < a.length; i++) {
            b[i] = a[a.length - 1 - i];
        }
        return b;
    }
}
