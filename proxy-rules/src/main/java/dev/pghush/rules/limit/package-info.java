/** What a rule lets through, and the bounded state that this takes. */
@NullMarked
package dev.pghush.rules.limit;

import org.jspecify.annotations.NullMarked;
