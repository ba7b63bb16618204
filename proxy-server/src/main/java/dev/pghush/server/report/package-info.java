/** What a proxy reports of itself, and the pure functions that merge the reports of several into an answer. */
@NullMarked
package dev.pghush.server.report;

import org.jspecify.annotations.NullMarked;
