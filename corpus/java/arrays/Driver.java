import java.util.Random;

/** Runs each loop on random arrays. The argument is a seed. */
public class Driver {
    static Random random;

    static int in(int low, int high) {
        return low + random.nextInt(high - low + 1);
    }

    static int[] array() {
        return random.ints(in(1, 16), -30, 31).toArray();
    }

    public static void main(String[] args) {
        random = new Random(args.length > 0 ? Long.parseLong(args[0]) : 1);
        java.util.stream.IntStream.range(0, 300).forEach(round -> runAll());
    }

    static void runAll() {
        Maximum.run(array());
        IndexOfMinimum.run(array());
        Copy.run(array());
        Reverse.run(array());
        Fill.run(array(), in(-30, 30));
        LinearSearch.run(array(), in(-30, 30));
        BinarySearch.run(java.util.Arrays.stream(array()).sorted().toArray(), in(-30, 30));
        Partition.run(array(), in(-30, 30));
        InsertionSort.run(array());
        BubblePass.run(array());
    }
}
