/** The example of Miyamoto's paper. */
class Sum {
    private int sum = 0;

    public int summation(int i) {
        while (i > 0) {
            sum = sum + i;
            i--;
        }
        return sum;
    }
}
