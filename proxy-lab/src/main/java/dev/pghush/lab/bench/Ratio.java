package dev.pghush.lab.bench;

import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.commons.math3.distribution.TDistribution;
import org.apache.commons.math3.stat.descriptive.SummaryStatistics;

/** The geometric mean of paired ratios, with its 95% confidence interval. */
record Ratio(double value, double low, double high) {
    /**
     * Pairs two series.
     *
     * @param group how many pairs in a row share their processes, and so count as one observation
     */
    static Ratio of(double[] subject, double[] reference, int group) {
        SummaryStatistics logs = new SummaryStatistics();
        for (int start = 0; start < subject.length; start += group) {
            logs.addValue(IntStream.range(start, start + group)
                    .mapToDouble(i -> Math.log(subject[i] / reference[i]))
                    .average()
                    .orElseThrow());
        }
        double margin = new TDistribution(logs.getN() - 1.0).inverseCumulativeProbability(0.975)
                * logs.getStandardDeviation()
                / Math.sqrt((double) logs.getN());
        return new Ratio(
                Math.exp(logs.getMean()), Math.exp(logs.getMean() - margin), Math.exp(logs.getMean() + margin));
    }

    /** One of two words if the interval lies wholly above or below 1. */
    String verdict(String above, String below) {
        return low > 1 ? above : high < 1 ? below : "undecided";
    }

    Map<String, Double> json() {
        return Map.of("value", value, "low", low, "high", high);
    }

    @Override
    public String toString() {
        return String.format(Locale.ROOT, "%.3f (%.3f-%.3f)", value, low, high);
    }
}
