/** What the program needs of the counters and an embedder does not. */
@NullMarked
package dev.pghush.core.internal.count;

import org.jspecify.annotations.NullMarked;
