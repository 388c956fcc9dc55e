/** An index of a key in a sorted array, or -1. */
class BinarySearch {
    //@ requires a != null;
    //@ requires (\forall int i, j; 0 <= i && i <= j && j < a.length; a[i] <= a[j]);
    static int run(int[] a, int key) {
        int lo = 0, hi = a.length;
        // known: (\forall int k; 0 <= k && k < lo; a[k] < key)
        // known: (\forall int k; hi <= k && k < a.length; a[k] > key)
        while (lo < hi) {
            int mid = (lo + hi) >>> 1;
            if (a[mid] < key) {
                lo = mid + 1;
            } else if (a[mid] > key) {
                hi = mid;
            } else {
                return mid;
            }
        }
        return -1;
    }
}
