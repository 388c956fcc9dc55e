/**
 * Claims that pass every run of `main` and are false. None may be proved. The remark after each gives its verdict:
 * `refuted` where the prover finds an input that breaks it, and `unknown` where it does not.
 */
public class Unsound {
    static int calls;
    int count;

    static int sumOverflows(int x, int y) {
        int sum = x + y;
        assert x <= 0 || y <= 0 || sum > 0; // refuted
        return sum;
    }

    /*@ ensures \result >= 0; @*/ // refuted
    static int absolute(int x) {
        return x < 0 ? -x : x;
    }

    //@ requires 0 <= lo && lo <= hi;
    static int middle(int lo, int hi) {
        int mid = (lo + hi) / 2;
        assert lo <= mid; // refuted
        return mid;
    }

    static long widenedLate(int x) {
        long square = x * x;
        assert square >= 0; // refuted
        return square;
    }

    static void narrowed(byte b) {
        byte before = b;
        b += 1;
        assert b > before; // refuted
    }

    static void shifted(int n) {
        assert n <= 0 || 1 << n != 1; // refuted
    }

    static void remainder(int n) {
        assert n % 2 == 0 || n % 2 == 1; // refuted
    }

    static void aliased(int[] a, int[] b) {
        a[0] = 1;
        b[0] = 2;
        assert a[0] == 1; // refuted
    }

    static void aliasedInLoop(int[] a, int[] b) {
        a[0] = 7;
        for (int i = 0; i < b.length; i++) {
            b[i] = 0;
        }
        assert a[0] == 7; // refuted
    }

    static void rareInput(int x) {
        int y = x == 123456789 ? 1 : 0;
        assert y == 0; // refuted
    }

    static void rareRound(int n) {
        int flag = 0;
        for (int i = 0; i < n; i++) {
            if (i == 100) {
                flag = 1;
            }
        }
        assert flag == 0; // refuted
    }

    static void rareBreak(int n) {
        int i = 0;
        outer:
        while (i < 3) {
            do {
                if (n == -77) {
                    break outer;
                }
            } while (false);
            i++;
        }
        assert i == 3; // refuted
    }

    private void bump(int x) {
        if (x == 4242) {
            count++;
        }
    }

    void calleeWrites(int x) {
        int before = count;
        bump(x);
        assert count == before; // refuted
    }

    static int next(int x) {
        return x == 999 ? calls++ : 0;
    }

    static void orderOfEvaluation(int x) {
        calls = 0;
        int sum = next(x) + calls;
        assert sum == 0; // refuted
    }

    static void fallsThrough(int x) {
        int y = 0;
        switch (x) {
            case 500:
                y++;
            default:
                y++;
        }
        assert y == 1; // refuted
    }

    static void caught(int x) {
        int y = 0;
        try {
            y = 10 / (x - 1000);
            y = 1;
        } catch (ArithmeticException e) {
            y = 2;
        }
        assert y == 1; // refuted
    }

    static void claimThrows(int x) {
        assert 0 * (10 / (x - 1000)) == 0; // unknown
    }

    static void library(int[] a, int x) {
        a[0] = 1;
        java.util.Arrays.fill(a, x == 1000 ? 0 : 1);
        assert a[0] == 1; // refuted
    }

    int size() {
        return 1;
    }

    static class Larger extends Unsound {
        @Override
        int size() {
            return 2;
        }
    }

    void overridden() {
        assert size() == 1; // unknown
    }

    static void observedPrecondition(int n) {
        assert n >= 0; // refuted
    }

    public static void main(String[] args) {
        java.util.stream.IntStream.range(0, 30).forEach(n -> {
            sumOverflows(n, n * 7 % 11);
            absolute(n - 15);
            middle(n, 2 * n + n % 3);
            widenedLate(n);
            narrowed((byte) n);
            shifted(n);
            remainder(n);
            aliased(new int[1], new int[1]);
            aliasedInLoop(new int[1], new int[n]);
            rareInput(n);
            rareRound(n);
            rareBreak(n);
            new Unsound().calleeWrites(n);
            orderOfEvaluation(n);
            fallsThrough(n);
            caught(n);
            claimThrows(n);
            library(new int[1], n);
            new Unsound().overridden();
            observedPrecondition(n);
        });
    }
}
