import java.util.Random;

/** Runs each algorithm on random inputs. The argument is a seed. */
public class Driver {
    static Random random;

    /** Like any good test, it often takes the least value. */
    static int in(int low, int high) {
        return random.nextInt(8) == 0 ? low : low + random.nextInt(high - low + 1);
    }

    public static void main(String[] args) {
        random = new Random(args.length > 0 ? Long.parseLong(args[0]) : 1);
        java.util.stream.IntStream.range(0, 300).forEach(round -> runAll());
    }

    static void runAll() {
        Cohencu.run(in(0, 40));
        Cohendiv.run(in(1, 2000), in(1, 40));
        Dijkstra.run(in(0, 5000));
        Divbin.run(in(1, 2000), in(1, 40));
        Egcd.run(in(1, 300), in(1, 300));
        Egcd2.run(in(1, 300), in(1, 300));
        Egcd3.run(in(1, 300), in(1, 300));
        Lcm1.run(in(1, 300), in(1, 300));
        Lcm2.run(in(1, 300), in(1, 300));
        int odd = 2 * in(0, 100) + 1, root = (int) Math.ceil(Math.sqrt(odd));
        Fermat1.run(odd, root);
        Fermat2.run(odd, root);
        Freire1.run(in(0, 2000));
        Freire2.run(in(0, 20000));
        Geo1.run(in(0, 20), in(1, 8));
        Geo2.run(in(0, 20), in(1, 8));
        Geo3.run(in(0, 20), in(0, 20), in(1, 8));
        Hard.run(in(0, 2000), in(1, 40));
        int large = 2 * in(5000, 50000) + 1;
        Knuth.run(large, 2 * (int) Math.cbrt(large) + 2 * in(1, 20) + 1, (int) Math.sqrt(large));
        Mannadiv.run(in(0, 100), in(1, 20));
        Prod4br.run(in(0, 300), in(0, 300));
        Prodbin.run(in(0, 300), in(0, 300));
        Ps2.run(in(0, 30));
        Ps3.run(in(0, 30));
        Ps4.run(in(0, 30));
        Ps5.run(in(0, 30));
        Ps6.run(in(0, 30));
        Sqrt1.run(in(0, 2000));
    }
}
