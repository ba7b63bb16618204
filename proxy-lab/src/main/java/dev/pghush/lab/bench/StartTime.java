package dev.pghush.lab.bench;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.proxy.ProxyProcess;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.math3.stat.StatUtils;

/** Times whole commands that have next to nothing to do, with several builds of pghush in turn. */
final class StartTime {
    private StartTime() {}

    /** The first launcher is compared with the others. */
    static List<Result> measure(List<Map.Entry<String, Path>> launchers, int upstreamPort, int rounds)
            throws IOException {
        List<Result> results = new ArrayList<>();
        try (ProxyProcess proxy = new ProxyProcess(launchers.get(0).getValue(), upstreamPort, "", "")) {
            for (List<String> command : List.of(
                    List.of("exec", "--upstream", String.valueOf(upstreamPort), "--", "true"),
                    List.of("top", "--once", "--admin", proxy.admin().address()))) {
                double[][] rates = new double[launchers.size()][rounds];
                for (int round = -1; round < rounds; round++) {
                    for (int i = 0; i < rates.length; i++) {
                        // The first round warms the file cache, and the next one overwrites it.
                        rates[i][Math.max(0, round)] =
                                perSecond(launchers.get(i).getValue(), command);
                    }
                }
                for (int i = 0; i < rates.length; i++) {
                    double rate = StatUtils.percentile(rates[i], 50);
                    results.add(new Result(
                            "start-" + command.get(0),
                            "run",
                            launchers.get(i).getKey(),
                            rate,
                            0,
                            i == 0 ? null : Ratio.of(rates[0], rates[i], 1),
                            null,
                            Map.of("ms", 1000 / rate)));
                }
            }
        }
        return results;
    }

    private static double perSecond(Path launcher, List<String> arguments) throws IOException {
        long start = System.nanoTime();
        new Child(
                        Stream.concat(Stream.of(launcher.toString()), arguments.stream())
                                .toList(),
                        Map.of())
                .succeed();
        return 1e9 / (System.nanoTime() - start);
    }
}
