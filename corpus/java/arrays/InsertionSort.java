/** Sorts by moving each element back to its place. */
class InsertionSort {
    //@ requires a != null && a.length > 0;
    static void run(int[] a) {
        // known: (\forall int k; 0 < k && k < i; a[k - 1] <= a[k])
        for (int i = 1; i < a.length; i++) {
            int key = a[i], j = i - 1;
            while (j >= 0 && a[j] > key) {
                a[j + 1] = a[j];
                j--;
            }
            a[j + 1] = key;
        }
    }
}
