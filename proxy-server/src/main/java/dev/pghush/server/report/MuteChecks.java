package dev.pghush.server.report;

import java.util.List;

/**
 * What a replica has found out about its mutes, and about the upstreams on which they depend.
 *
 * @param made false for a replica of 0.2.0, which takes every mute to hold
 * @param remoteRoutes those whose upstream is on another machine
 * @param pooledRoutes those whose logins a pooler seems to answer
 */
public record MuteChecks(boolean made, List<Problem> problems, List<String> remoteRoutes, List<String> pooledRoutes) {
    static final MuteChecks NONE = new MuteChecks(false, List.of(), List.of(), List.of());

    /**
     * Why a mute claims no saving on a route.
     *
     * @param kind {@code refused}, {@code ignored}, {@code overridden} or {@code unproven}
     * @param text the rest of a sentence that begins with the mute, and the cure
     */
    public record Problem(String route, String mute, String kind, String text) {}
}
