package dev.pghush.server.admin;

import java.util.Iterator;

/**
 * A text that is made piece by piece as it is read, so that it is never in memory as a whole. It can be read once.
 *
 * @param heldBytes about how much heap the figures behind it take until then
 */
public record LongText(Iterator<String> pieces, long heldBytes) {}
