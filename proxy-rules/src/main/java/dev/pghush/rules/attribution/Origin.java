package dev.pghush.rules.attribution;

import dev.pghush.core.policy.Severity;
import dev.pghush.rules.text.Template;

/**
 * What the notices of a group have in common.
 *
 * @param function the innermost function that is not a logging helper, or empty if there is none
 * @param line the line in that function, or 0 if it is not known
 */
public record Origin(
        Template template,
        String function,
        int line,
        Severity severity,
        String user,
        String database,
        String application) {}
