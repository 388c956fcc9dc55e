/** A copy of an array. */
class Copy {
    //@ requires a != null;
    static int[] run(int[] a) {
        int[] b = new int[a.length];
        // known: (\forall int k; 0 <= k && k < i; b[k] == a[k])
        for (int i = 0; i < a.length; i++) {
            b[i] = a[i];
        }
        return b;
    }
}
