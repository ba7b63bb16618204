package dev.pghush.server.analyze;

import java.util.Random;

/** Garbles a log with pieces of itself, so that the damage looks like the formats that it has. */
final class Damage {
    private Damage() {}

    static String of(String log, Random random) {
        StringBuilder damaged = new StringBuilder(log);
        for (int edits = 1 + random.nextInt(12); edits > 0; edits--) {
            int from = random.nextInt(log.length() - 40);
            int at = random.nextInt(damaged.length() + 1);
            damaged.replace(
                    at, at + random.nextInt(4), log.substring(from, from + random.nextInt(1 + random.nextInt(40))));
        }
        return damaged.toString();
    }
}
