public class Driver {
    public static void main(String[] args) {
        for (int n = 0; n <= 20; n++) {
            Sum sum = new Sum();
            sum.summation(n);
            sum.summation(n * 7 % 20);
        }
    }
}
