package dev.pghush.lab.bench;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one route did with one load.
 *
 * @param speed the subject's rate over this route's; null for the subject itself
 * @param cpu the subject's CPU time for a unit over this route's; null also for the direct route
 */
record Result(
        String load,
        String unit,
        String route,
        double perSecond,
        double cpuMicros,
        @Nullable Ratio speed,
        @Nullable Ratio cpu,
        Map<String, Double> extras) {}
