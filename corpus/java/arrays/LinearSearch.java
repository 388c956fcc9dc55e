/** The first index of a key, or the length. */
class LinearSearch {
    //@ requires a != null;
    static int run(int[] a, int key) {
        int i = 0;
        // known: (\forall int k; 0 <= k && k < i; a[k] != key)
        while (i < a.length && a[i] != key) {
            i++;
        }
        return i;
    }
}
