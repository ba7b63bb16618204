/** Finds what sends the most bytes, in fixed memory: a table for each thread, and the merge of such tables. */
@NullMarked
package dev.pghush.core.internal.tally;

import org.jspecify.annotations.NullMarked;
