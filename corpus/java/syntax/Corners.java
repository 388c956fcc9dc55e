// Corners of Java 17 that the JDK's own sources seldom or never reach.
package corners;

import static java.lang.annotation.ElementType.*;

import java.io.Serializable;
import java.lang.annotation.*;
import java.util.*;
import java.util.function.*;

@Target({TYPE_USE, TYPE_PARAMETER})
@Retention(RetentionPolicy.RUNTIME)
@interface A {
    int[] value() default {};

    Deprecated nested() default @Deprecated(since = "1");
}

public class Corners<@A T extends @A Object & Comparable<? super @A T>> {
    class Inner<U> {
        Inner(Corners<T> Corners.this) {}

        <V> Inner(V v) {
            <V, V>this(v, v);
        }

        <V, W> Inner(V v, W w) {}
    }

    class Derived extends Corners<T>.Inner<String> {
        Derived(Corners<T> outer) {
            // Before the call.
            outer.<String>super("");
        }
    }

    enum Bare {
        ;
        static int none;
    }

    enum Full {
        /** First. */
        ONE, // after one
        @Deprecated TWO(2) {
            int get() { return 2; }
        },
        ;

        Full(int... values) {}
    }

    int a[] = {1, 2,}, b, c[][] = {{}, {,}};
    java.lang.@A String @A(1) [] @A(2) [] typed @A(3) [];
    Map.@A Entry<@A ? extends @A List<int @A []>, ?> entry;
    int \u5408\u8a08 = 0x7fff_ffff + 0b1_0 + 0_17 + '\u005c'' + '\177';
    double[] reals = {1., .5e-3, 0x1.8p1, 1f, 1D, 09.5, 0x.1P-2f, 1e1_0};
    String text = """
        two "" quotes, \""" three, a /* not a comment */ \
        	tab\s
          end""" + "\u005c"// \\u0041" + "\0";

    int old(@A Corners<T> this, String @A ... rest)[] {
        return new int[] {b < a[0] ? 1 : 2, b >> 1 >>> 2};
    }

    boolean both(boolean p, boolean q) {
        int i = 1, j = 2, yield = 3, record = 4, sealed = 5, permits = 6, var = 7, module = 8, to = 9;
        yield++;
        yield = p ? record : yield - 1;
        i >>>= j >>= i <<= 1;
        boolean[] flags = {i < j, j > i, i < j >> 1};
        for (int w[] = {2}, k = 0; k < w[0]; k++, i--);
        for (;;) break;
        a: b: for (final var x : a) c: if (p) continue b; else if (q) break a; else;
        do; while (false);
        if (p) if (q) i++; else j++;
        empty:;
        return both(i < j, j > i) | (i) - 1 == (int) -1 | (Integer) (i) < + +j - -i | (Object) this instanceof String == p;
    }

    Object functions(boolean p) throws @A Exception {
        Supplier<List<String>> make = ArrayList<String>::new;
        IntFunction<int[][]> grid = int[][]::new;
        Function<Map<String, int[]>, Integer> size = Map<String, int[]>::size;
        Supplier<List<T>> none = Collections::<T>emptyList;
        IntBinaryOperator pick = p ? (x, y) -> x : !p ? (var x, final var y) -> y : (int x, int y) -> { return x + y; };
        Object cast = (Runnable & Serializable) () -> Corners.super.toString();
        Class<?>[] classes = {int.class, void.class, int[].class, Map.Entry[][].class, java.util.List.class};
        Object made = this.new Inner<String>() {}.toString() + new int @A [1] @A [].length + (new int[2])[0];
        try (var one = new java.io.StringReader(""); one;) {
            synchronized (this) {
                assert p : "message";
            }
        } catch (final IllegalStateException | @A ArithmeticException e) {
        } finally {}
        return switch (b) { case 1, 2 -> 1; default -> { yield (Supplier<?>) () -> 2; } };
    }

    /**/ /***/ int /* in a header */ comments(int x /* after x */, // after the comma
            int y) // after the header
    {
        if (x > /* in a test */ y) // after the test
            x++; // after then
        // before else
        else /* after else */ y++;
        switch (x) { // after the brace
            // before a label
            case 0: // between labels
            case 1: {
                y = comments(/* first */ x, // second
                        // third
                        y /* last */);
            }
            // at the end
        }
        return x // in a sum
                + y;
    }
}
// The last line.
