import java.util.Random;

/** Runs one of two loops on random inputs, until it has made the given number of iterations. */
public class Loops {
    static int egcd(int x, int y) {
        int a = x, b = y, p = 1, q = 0, r = 0, s = 1;
        while (a != b) {
            if (a > b) {
                a -= b;
                p -= q;
                r -= s;
            } else {
                b -= a;
                q -= p;
                s -= r;
            }
            Count.iterations++;
        }
        return a;
    }

    static int maximum(int[] a) {
        int m = a[0];
        for (int i = 1; i < a.length; i++) {
            if (a[i] > m) {
                m = a[i];
            }
            Count.iterations++;
        }
        return m;
    }

    public static void main(String[] arguments) {
        Random random = new Random(1);
        while (Count.iterations < Long.parseLong(arguments[1])) {
            switch (arguments[0]) {
                case "egcd" -> egcd(1 + random.nextInt(1000), 1 + random.nextInt(1000));
                case "maximum" -> maximum(random.ints(1 + random.nextInt(16), -100, 100).toArray());
                default -> maximum(random.ints(1000, -100_000, 100_000).toArray());
            }
        }
    }
}

class Count {
    static long iterations;
}
