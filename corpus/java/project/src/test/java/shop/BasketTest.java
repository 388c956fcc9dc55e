package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;
import org.junit.jupiter.api.Test;

class BasketTest {
    @RepeatedTest(12)
    void fillsUpToItsLimit(RepetitionInfo round) {
        Basket basket = new Basket(round.getCurrentRepetition() - 1);
        while (!basket.isFull()) {
            basket.add("tea");
        }
        assertEquals(round.getCurrentRepetition() - 1, basket.count());
        assertThrows(IllegalStateException.class, () -> basket.add("milk"));
    }

    @Test
    void refusesANegativeLimit() {
        assertThrows(IllegalArgumentException.class, () -> new Basket(-1));
    }

    @Test
    void getsSurefiresOptions() {
        assertTrue(Boolean.getBoolean("shop.open"));
    }

    @Test
    @Disabled("so that one method never runs")
    void empties() {
        new Basket(1).empty();
    }
}
