/** Whose notices they are: the largest sources in fixed memory, and a live feed of what is suppressed. */
@NullMarked
package dev.pghush.rules.attribution;

import org.jspecify.annotations.NullMarked;
