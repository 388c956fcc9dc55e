package pipelineprobe;

import java.util.Arrays;

/**
 * What the recorded samples of a point have in common: the range and the low bits of each slot, the range of each
 * difference, and all linear equations. A sample that it covers breaks no bound, ordering or linear equation of theirs.
 */
final class Screen {
    /** The numbers that a claim may have as a bound, in order. A range grows from one to the next. */
    private static final long[] BOUNDS = parse($$bounds);
    private static final long[] SLACKS = {-2, -1, 0, 1, 2};

    private final int width;
    private final long[] low, high, residues;
    /** Of slot i less slot j, at i * width + j. */
    private final long[] least, most;
    /** The pairs of slots whose differences the rest does not settle. */
    private int[] pairs = {};
    /** Each has a factor for each slot and then a constant, and sums to 0 modulo 2^64. */
    private long[][] equations;
    /** A sum of multiples of them, which tests them all at once. */
    private long[] mixture;

    Screen(long[] values, int start, int width) {
        this.width = width;
        low = Arrays.copyOfRange(values, start, start + width);
        high = low.clone();
        residues = new long[width];
        least = new long[width * width];
        equations = new long[width][width + 1];
        for (int i = 0; i < width; i++) {
            residues[i] = 1L << low[i];
            equations[i][i] = 1;
            equations[i][width] = -low[i];
            for (int j = 0; j < i; j++) {
                least[i * width + j] = low[i] - low[j];
            }
        }
        most = least.clone();
        mix();
    }

    private static long[] parse(String... lists) {
        String[] words = String.join(" ", lists).split(" ");
        long[] numbers = new long[words.length];
        for (int i = 0; i < words.length; i++) {
            numbers[i] = Long.parseLong(words[i]);
        }
        return numbers;
    }

    long cost() {
        return 4 + width + pairs.length / 2;
    }

    boolean covers(long[] values, int start) {
        long[] factors = mixture;
        long sum = factors[width];
        for (int i = 0; i < width; i++) {
            long value = values[start + i];
            if (value < low[i] || value > high[i] || (residues[i] >>> value & 1) == 0) {
                return false;
            }
            sum += factors[i] * value;
        }
        int[] open = pairs;
        for (int at = 0; at < open.length; at += 2) {
            long difference = values[start + open[at]] - values[start + open[at + 1]];
            int pair = open[at] * width + open[at + 1];
            if (difference < least[pair] || difference > most[pair]) {
                return false;
            }
        }
        return sum == 0;
    }

    synchronized void admit(long[] values, int start) {
        for (int i = 0; i < width; i++) {
            widen(low, high, i, values[start + i], BOUNDS);
            residues[i] |= 1L << values[start + i];
            for (int j = 0; j < i; j++) {
                widen(least, most, i * width + j, values[start + i] - values[start + j], SLACKS);
            }
        }
        eliminate(values, start);
        mix();
        choosePairs();
    }

    private static void widen(long[] lows, long[] highs, int at, long value, long[] stops) {
        if (value < lows[at] || value > highs[at]) {
            int below = Arrays.binarySearch(stops, Math.min(value, lows[at]));
            int above = Arrays.binarySearch(stops, Math.max(value, highs[at]));
            lows[at] = below >= 0 ? stops[below] : ~below > 0 ? stops[~below - 1] : Long.MIN_VALUE;
            highs[at] = above >= 0 ? stops[above] : ~above < stops.length ? stops[~above] : Long.MAX_VALUE;
        }
    }

    /** Karr's step: one equation that the sample breaks is given up, and makes the others true of it. */
    private void eliminate(long[] values, int start) {
        long[] errors = new long[equations.length];
        int pivot = 0;
        for (int e = 0; e < errors.length; e++) {
            errors[e] = equations[e][width];
            for (int i = 0; i < width; i++) {
                errors[e] += equations[e][i] * values[start + i];
            }
            pivot = Long.numberOfTrailingZeros(errors[e]) < Long.numberOfTrailingZeros(errors[pivot]) ? e : pivot;
        }
        if (errors.length == 0 || errors[pivot] == 0) {
            return;
        }
        int twos = Long.numberOfTrailingZeros(errors[pivot]);
        long[][] rest = new long[errors.length - 1][width + 1];
        for (int e = 0; e < rest.length; e++) {
            int own = e < pivot ? e : e + 1;
            for (int i = 0; i <= width; i++) {
                rest[e][i] = equations[own][i] * (errors[pivot] >> twos) - equations[pivot][i] * (errors[own] >> twos);
            }
        }
        equations = rest;
    }

    private void mix() {
        long[] sum = new long[width + 1];
        long factor = 1;
        for (long[] equation : equations) {
            factor = (factor * 0x9E3779B97F4A7C15L ^ factor >>> 29) | 1;
            for (int i = 0; i <= width; i++) {
                sum[i] += factor * equation[i];
            }
        }
        mixture = sum;
    }

    private void choosePairs() {
        int[] open = new int[width * width];
        int count = 0;
        boolean[] isCopy = new boolean[width];
        for (int i = 0; i < width; i++) {
            for (int j = 0; j < i; j++) {
                isCopy[i] |= least[i * width + j] == 0 && most[i * width + j] == 0;
            }
            for (int j = 0; j < i && !isCopy[i]; j++) {
                int pair = i * width + j;
                boolean isAbove = least[pair] == Long.MIN_VALUE || (double) low[i] - high[j] >= least[pair];
                boolean isBelow = most[pair] == Long.MAX_VALUE || (double) high[i] - low[j] <= most[pair];
                if (!isCopy[j] && least[pair] != most[pair] && !(isAbove && isBelow)) {
                    open[count++] = i;
                    open[count++] = j;
                }
            }
        }
        pairs = Arrays.copyOf(open, count);
    }
}
