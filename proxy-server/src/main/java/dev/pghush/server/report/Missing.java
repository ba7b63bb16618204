package dev.pghush.server.report;

/** A replica that is not in an answer, and why. */
public record Missing(String address, String reason) {}
