/** One pass of bubble sort, which carries the greatest element to the end. */
class BubblePass {
    //@ requires a != null && a.length > 0;
    static void run(int[] a) {
        // known: (\forall int k; 0 <= k && k <= i; a[k] <= a[i])
        for (int i = 0; i < a.length - 1; i++) {
            if (a[i] > a[i + 1]) {
                int t = a[i];
                a[i] = a[i + 1];
                a[i + 1] = t;
            }
        }
    }
}
