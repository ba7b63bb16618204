package dev.pghush.core.policy;

/**
 * How a rule suppresses a notice.
 *
 * @param rule the rule that is charged
 * @param announced whether summaries tell the client
 * @param heartbeatNanos the silence after which a summary goes out early; 0 for never
 * @param replay how many of the rule's last suppressed notices to deliver if the statement fails
 */
public record Suppression(String rule, boolean announced, long heartbeatNanos, int replay) {}
