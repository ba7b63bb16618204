/**
 * Reads a server's log, and gives its notices to the same rules and attribution as a proxy's.
 *
 * <pre>
 * LogFiles ─▶ Unpacking ─▶ LineSplitter ─▶ Tags or JsonLog ─Line─▶ OldestFirst ─▶ Reassembly ─┐
 * ┌───────────────────────────────────────────────────────────────────────────────────────────┘
 * └─▶ StderrLog, CsvLog or JsonLog ─Entry─┬─▶ DryRun ─LoggedNotice─▶ the rules and the attribution
 *                                         └─▶ RepeatedLines
 * </pre>
 */
@NullMarked
package dev.pghush.server.analyze;

import org.jspecify.annotations.NullMarked;
