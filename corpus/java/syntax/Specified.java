// JML that becomes assertions, and JML that stays a comment.
public class Specified {
    private /*@ spec_public @*/ int total;

    //@ private invariant total >= 0;

    /*@ public normal_behavior
      @   requires a != null && a.length > 0;
      @   assignable total;
      @   ensures (\forall int i, j; 0 <= i && i < j && j < a.length; a[i] <= \result) // why
      @       && total == \old(total) + 1;
      @*/
    int max(int[] a) {
        int m = a[0];
        //@ maintaining (\exists int k; 0 <= k && k < i;
        //@     a[k] == m);
        //@ loop_invariant i > 1 ==> m >= a[0] ==> a.length > 1 <==> true;
        //@ loop_invariant i >= 1; // observed
        //@ decreases a.length - i;
        for (int i = 1; i < a.length; i++) m = Math.max(m, a[i]);
        //@ assume total < 100;
        //@ assert (\sum int k; 0 <= k && k < 1; k) == 0;
        if (m > 0)
            //@ assert m != 0;
            total++;
        return m;
    }

    //@ requires x > 0;
    //@ ensures \result == x;
    //@ also
    //@ requires x <= 0;
    //@ ensures \result == -x;
    int abs(int x) {
        return x > 0 ? x : -x;
    }
}
