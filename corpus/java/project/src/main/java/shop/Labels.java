package shop;

public final class Labels {
    private Labels() {}

    /** A check value, which is worked out for each character of each label. */
    static int mix(int sum, char next) {
        return sum * 31 ^ next;
    }

    public static int checksum(String label) {
        int sum = 0;
        for (int i = 0; i < label.length(); i++) {
            sum = mix(sum, label.charAt(i));
        }
        return sum & 255;
    }

    public static String withoutPrefix(String label) {
        return label.substring(2);
    }

    public static int postage(int grams) {
        return grams * grams > 5000 ? 2 * grams : grams;
    }
}
