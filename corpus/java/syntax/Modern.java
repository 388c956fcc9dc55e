// Syntax that came with Java 18 to 21. It needs javac 21 or later.
import java.util.List;
import java.util.Map;

public class Modern {
    sealed interface Shape permits Circle, Square, Open {}

    record Circle(int radius) implements Shape {}

    record Square(int side) implements Shape {}

    non-sealed interface Open extends Shape {}

    record Pair<A, B>(A first, B second) {}

    enum Suit { HEARTS, SPADES }

    static String describe(Object o, int limit, int non, int sealed) {
        int record = non-sealed;
        return switch (o) {
            case Integer i when i > limit && (i < 9 ? true : false) -> "big" + record;
            case final String s when (s.isEmpty()) -> "empty";
            case Pair<?, ?>(Circle(var r), Pair<?, ?>(int[] a, String b)) when r > 0 -> b + a.length;
            case Map<?, ?> m when m.keySet().stream().anyMatch(k -> k == null) -> "map";
            case int[][] grid -> "grid";
            case Suit when when when == Suit.HEARTS -> "hearts";
            case null, default -> "other";
        };
    }

    static int area(Shape shape) {
        switch (shape) {
            case Circle(int r) when r < 0:
                return 0;
            case Circle(int r):
                return 3 * r * r;
            case Square s:
                return s.side() * s.side();
            case Open open:
                return -1;
        }
    }

    static boolean nested(Pair<Shape, List<String>> pair, Suit suit) {
        int rank = switch (suit) {
            case Suit.HEARTS, Suit.SPADES:
                yield (int) -1.5;
            case null:
                yield 0;
        };
        return pair instanceof Pair<Shape, List<String>>(Square(int side), List<String> names) && side < rank;
    }
}
