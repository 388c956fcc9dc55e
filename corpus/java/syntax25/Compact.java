import module java.base;

// A compact source file: Java puts a class around these members.
int calls = 0;

record Box(int width, Box inner) {}

//@ ensures \result == 2 * n;
int twice(int n) {
    calls++;
    return 2 * n;
}

<T> int width(T value) {
    return switch (value) {
        case Box(int width, Box(_, var _)) -> width;
        case Integer _, Long _ -> 0;
        default -> value instanceof Box(_, _) ? 1 : 2;
    };
}

void main() {
    List.of(1).forEach(_ -> IO.println(twice(width(new Box(21, new Box(1, null))))));
}
