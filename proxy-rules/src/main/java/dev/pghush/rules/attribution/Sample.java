package dev.pghush.rules.attribution;

import dev.pghush.core.policy.Source;

/**
 * What the first notice of an {@link Offender} showed beyond its {@link Origin}.
 *
 * @param helper the innermost function, if it was skipped as a logging helper; else empty
 * @param caller the function that called the origin's; else empty
 * @param statement the SQL that was running, without its literals; else empty
 */
public record Sample(Source source, String sqlState, String helper, String caller, String statement) {}
