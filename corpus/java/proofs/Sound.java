/** True claims, which inferred invariants help to prove. */
public class Sound {
    enum Sign { MINUS, ZERO, PLUS }

    int total;

    //@ requires n >= 0 && n < 1000;
    //@ ensures \result == 2 * n;
    static int twice(int n) {
        int sum = 0;
        //@ decreases n - i;
        for (int i = 0; i < n; i++) {
            sum += 2;
        }
        assert sum == n + n;
        return sum;
    }

    //@ requires n >= 0 && n < 100;
    static void caller(int n) {
        int even = twice(n);
        assert even % 2 == 0;
    }

    //@ requires a != null;
    //@ ensures \result == -1 || a[\result] == key;
    static int find(int[] a, int key) {
        for (int i = 0; i < a.length; i++) {
            if (a[i] == key) {
                return i;
            }
        }
        return -1;
    }

    //@ requires n >= 0 && m >= 0;
    static long area(long n, long m) {
        long cells = 0, i = 0;
        while (i < n) {
            for (long j = 0; j < m; j++) {
                cells++;
            }
            i++;
        }
        assert cells == n * m;
        return cells;
    }

    //@ ensures total == \old(total) + amount;
    void add(int amount) {
        int half = amount / 2;
        deposit(half);
        deposit(amount - half);
    }

    private void deposit(int amount) {
        total += amount;
    }

    static int sign(int x) {
        Sign sign = x < 0 ? Sign.MINUS : x == 0 ? Sign.ZERO : Sign.PLUS;
        int unit = switch (sign) {
            case MINUS -> -1;
            case ZERO -> 0;
            case PLUS -> 1;
        };
        assert unit == sign.ordinal() - 1 && (unit < 0) == (x < 0);
        return unit;
    }

    public static void main(String[] args) {
        for (int n = 0; n < 40; n++) {
            caller(n);
            find(new java.util.Random(n).ints(n % 9, 0, 9).toArray(), n % 7);
            area(n % 8, n * 5 % 11);
            new Sound().add(n);
            sign(n - 20);
        }
    }
}
