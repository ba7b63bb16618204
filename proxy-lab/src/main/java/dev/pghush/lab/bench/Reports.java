package dev.pghush.lab.bench;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.jr.ob.JSON;
import dev.pghush.server.cli.Table;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** The results as a table, as JSON and as a chart. */
record Reports(String setting, List<Result> results, List<Footprint> footprints) {
    private static final int ROW = 20;

    String table() {
        Table table = new Table(
                "llrrlll",
                "load",
                "route",
                "per second",
                "CPU us each",
                "pghush's rate / its",
                "pghush's CPU / its",
                "");
        for (Result result : results) {
            table.row(
                    result.load(),
                    result.route(),
                    figure(result.perSecond()),
                    result.cpuMicros() == 0 ? "" : figure(result.cpuMicros()),
                    Objects.toString(result.speed(), ""),
                    Objects.toString(result.cpu(), ""),
                    result.extras().entrySet().stream()
                            .map(extra -> extra.getKey() + " " + figure(extra.getValue()))
                            .collect(joining(", ")));
        }
        Table sizes = new Table("lrrrr", "footprint", "serving after", "resident", "of it anonymous", "CPU when idle");
        footprints.forEach(each -> sizes.row(
                each.route(),
                each.startMillis() + " ms",
                (each.residentBytes() >> 20) + " MiB",
                each.anonymousBytes() == 0 ? "" : (each.anonymousBytes() >> 20) + " MiB",
                figure(each.idleCpuPercent()) + "%"));
        return setting + "\n" + (results.isEmpty() ? "" : "\n" + table) + (footprints.isEmpty() ? "" : "\n" + sizes);
    }

    String json() throws IOException {
        return JSON.std
                .with(JSON.Feature.PRETTY_PRINT_OUTPUT)
                .asString(Map.of(
                        "setting", setting,
                        "results",
                                results.stream()
                                        .map(result -> Map.of(
                                                "load",
                                                result.load(),
                                                "unit",
                                                result.unit(),
                                                "route",
                                                result.route(),
                                                "per_second",
                                                result.perSecond(),
                                                "cpu_micros",
                                                result.cpuMicros(),
                                                "extras",
                                                result.extras(),
                                                "speed_ratio",
                                                Optional.ofNullable(result.speed())
                                                        .map(Ratio::json)
                                                        .orElse(Map.of()),
                                                "cpu_ratio",
                                                Optional.ofNullable(result.cpu())
                                                        .map(Ratio::json)
                                                        .orElse(Map.of())))
                                        .toList(),
                        "footprints",
                                footprints.stream()
                                        .map(each -> Map.of(
                                                "route",
                                                each.route(),
                                                "start_millis",
                                                each.startMillis(),
                                                "resident_bytes",
                                                each.residentBytes(),
                                                "anonymous_bytes",
                                                each.anonymousBytes(),
                                                "idle_cpu_percent",
                                                each.idleCpuPercent()))
                                        .toList()));
    }

    /** Each ratio as a dot with its interval, on a logarithmic axis from a quarter to four. */
    String chart() {
        List<Result> compared =
                results.stream().filter(result -> result.speed() != null).toList();
        int height = 70 + ROW * compared.size();
        StringBuilder svg = new StringBuilder("""
                <svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 %d" font-family="sans-serif" font-size="12" fill="#171b26">
                <rect width="100%%" height="100%%" fill="#fff"/>
                <text x="12" y="22" font-size="14" font-weight="bold">pghush's rate over each other route's, with 95%% intervals. Right of 1 is faster.</text>
                """.formatted(height));
        for (double tick : new double[] {0.25, 0.5, 1, 2, 4}) {
            svg.append(
                    "<path d=\"M%d 50V%d\" stroke=\"%s\"/><text x=\"%1$d\" y=\"44\" text-anchor=\"middle\">%s</text>\n"
                            .formatted(x(tick), height - 10, tick == 1 ? "#171b26" : "#dde", tick));
        }
        for (int i = 0; i < compared.size(); i++) {
            Result result = compared.get(i);
            Ratio ratio = requireNonNull(result.speed());
            int y = 64 + ROW * i;
            String colour = ratio.low() > 1 ? "#0c9b8a" : ratio.high() < 1 ? "#e8590c" : "#8b94a7";
            svg.append(
                            "<text x=\"12\" y=\"%d\" font-weight=\"bold\">%s</text><text x=\"120\" y=\"%1$d\">%s</text><text x=\"710\" y=\"%1$d\">%s</text>"
                                    .formatted(
                                            y + 4,
                                            i > 0 && compared.get(i - 1).load().equals(result.load())
                                                    ? ""
                                                    : result.load(),
                                            result.route(),
                                            figure(ratio.value())))
                    .append(
                            "<path d=\"M%d %dH%d\" stroke=\"%s\" stroke-width=\"2\"/><circle cx=\"%d\" cy=\"%2$d\" r=\"4\" fill=\"%4$s\"/>\n"
                                    .formatted(x(ratio.low()), y, x(ratio.high()), colour, x(ratio.value())));
        }
        return svg + "</svg>\n";
    }

    private static long x(double ratio) {
        return 490 + Math.round(100 * Math.max(-2, Math.min(2, Math.log(ratio) / Math.log(2))));
    }

    private static String figure(double value) {
        return String.format(Locale.ROOT, value >= 100 ? "%.0f" : value >= 10 ? "%.1f" : "%.2f", value);
    }
}
