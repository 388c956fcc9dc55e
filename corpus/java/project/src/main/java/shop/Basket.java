package shop;

import java.util.ArrayList;
import java.util.List;

/** The names of the goods that a customer has chosen, up to a limit. */
public class Basket {
    private final List<String> goods = new ArrayList<>();
    private final int limit;

    public Basket(int limit) {
        if (limit < 0) throw new IllegalArgumentException("a negative limit");
        this.limit = limit;
    }

    public boolean isFull() {
        return goods.size() == limit;
    }

    public void add(String name) {
        if (isFull()) throw new IllegalStateException("the basket is full");
        goods.add(name);
    }

    public int count() {
        return goods.size();
    }

    public void empty() {
        goods.clear();
    }
}
