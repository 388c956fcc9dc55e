package shop;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import java.util.Scanner;
import org.junit.Test;

public class LabelsTest {
    @Test
    public void aLongLabelHasAChecksum() {
        assertTrue(Labels.checksum("ab".repeat(20_000_000)) < 256);
    }

    @Test
    public void prefixesAreCutOff() {
        Scanner labels = new Scanner(getClass().getResourceAsStream("/labels.txt"));
        while (labels.hasNext()) {
            String label = labels.next();
            assertTrue(label.endsWith(Labels.withoutPrefix(label)));
            assertTrue(Labels.checksum(label) >= 0);
        }
    }

    @Test
    public void lightLettersCostTheirWeight() {
        for (int grams = 0; grams < 20; grams++) {
            assertEquals(grams, Labels.postage(grams));
        }
    }

    @Test
    public void soDoSomewhatHeavierOnes() {
        for (int grams = 20; grams < 60; grams++) {
            assertEquals(grams, Labels.postage(grams));
        }
    }
}
