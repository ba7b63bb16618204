/** Counts notices by site, in fixed memory: a running tally on each thread, and the row that a reader gets of it. */
@NullMarked
package dev.pghush.rules.internal.tally;

import org.jspecify.annotations.NullMarked;
