/** Two searches of a sorted array. One reads past its end. */
class Search {
    //@ requires (\forall int k; 0 < k && k < a.length; a[k - 1] <= a[k]);
    //@ ensures \result >= 0 ==> a[\result] == key;
    //@ ensures \result < 0 ==> (\forall int k; 0 <= k && k < a.length; a[k] != key);
    static int find(int[] a, int key) {
        int lo = 0, hi = a.length - 1;
        while (lo <= hi) {
            int mid = (lo + hi) >>> 1;
            if (a[mid] == key) {
                return mid;
            } else if (a[mid] < key) {
                lo = mid + 1;
            } else {
                hi = mid - 1;
            }
        }
        return -1;
    }

    static int firstAbove(int[] a, int key) {
        int i = 0;
        while (a[i] <= key) {
            i++;
        }
        return i;
    }
}
