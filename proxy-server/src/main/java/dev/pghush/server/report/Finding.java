package dev.pghush.server.report;

/**
 * A cost that is worth acting on.
 *
 * @param kind such as {@code wide-column}
 * @param text the evidence, and what to change
 * @param savingBytes about how many of the bytes so far that would have saved
 * @param statementId empty for a finding about a whole application, as is {@code statement}
 */
public record Finding(
        String kind,
        String text,
        long savingBytes,
        double projectedMonthlyGb,
        double projectedMonthlyCost,
        String statementId,
        String statement,
        String route,
        String user,
        String database,
        String application) {}
