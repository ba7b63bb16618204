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
    }

    /**
     * One run.
     *
     * @param units how much work was done
     * @param extras other figures, by name
     */
    record Sample(double units, double perSecond, Map<String, Double> extras) {}
}
