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
    /** Does the work through one port. */
    interface Run {
        Sample through(int port) throws IOException, SQLException;
    }

    interface Driver {
        /** One sample for each port, in this order. */
        List<Sample> round(List<Integer> ports) throws IOException, SQLException;

        /** The ports take so many turns at a run. More turns make drift hit them more alike. */
        static Driver inTurns(int turns, Run run) {
            return ports -> {
                List<Sample> sums = new ArrayList<>();
                for (int port : ports) {
                    sums.add(run.through(port));
                }
                for (int turn = 1; turn < turns; turn++) {
                    for (int i = 0; i < ports.size(); i++) {
                        sums.set(i, sums.get(i).plus(run.through(ports.get(i))));
                    }
                }
                return sums;
            };
        }
    }

    /** Work that each port does once a round. */
    static Load once(String name, String unit, Run run) {
        return new Load(name, unit, Driver.inTurns(1, run));
    }

    /** Does the work through one port alone, unmeasured. */
    void exercise(int port) throws IOException, SQLException {
        driver.round(List.of(port));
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
