package dev.pghush.lab.bench;

import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Work that can be put through a port.
 *
 * @param unit what the rate counts
 */
record Load(String name, String unit, Driver driver) {
    interface Driver {
        Sample run(int port) throws IOException, SQLException;

        /** One run through each port, in this order. */
        default List<Sample> round(List<Integer> ports) throws IOException, SQLException {
            List<Sample> samples = new ArrayList<>();
            for (int port : ports) {
                samples.add(run(port));
            }
            return samples;
        }

        /** The same work several times a round, with the ports taking turns, so that drift hits them more alike. */
        default Driver inTurns(int turns) {
            Driver once = this;
            return new Driver() {
                @Override
                public Sample run(int port) throws IOException, SQLException {
                    return round(List.of(port)).get(0);
                }

                @Override
                public List<Sample> round(List<Integer> ports) throws IOException, SQLException {
                    List<Sample> sums = new ArrayList<>(once.round(ports));
                    for (int turn = 1; turn < turns; turn++) {
                        List<Sample> next = once.round(ports);
                        for (int i = 0; i < sums.size(); i++) {
                            sums.set(i, sums.get(i).plus(next.get(i)));
                        }
                    }
                    return sums;
                }
            };
        }
    }

    /**
     * One run.
     *
     * @param units how much work was done
     * @param extras other figures, by name
     */
    record Sample(double units, double perSecond, Map<String, Double> extras) {
        /** This run and another as one, with the extras of this. */
        Sample plus(Sample other) {
            double total = units + other.units;
            return new Sample(total, total / (units / perSecond + other.units / other.perSecond), extras);
        }
    }
}
