public class Search {
    //@ requires a != null;
    //@ ensures -1 <= \result && \result < a.length;
    //@ ensures \result >= 0 ==> a[\result] == key;
    //@ ensures \result < 0 ==> (\forall int k; 0 <= k < a.length; a[k] != key);
    static int find(int[] a, int key) {
        for (int i = 0; i < a.length; i++) {
            if (a[i] == key) return i;
        }
        return -1;
    }

    //@ requires a != null && a.length > 0;
    //@ ensures \result;
    static boolean hasItsFirst(int[] a) {
        return find(a, a[0]) >= 0;
    }
}
