/** Small operations on text that all packages above share. It is no API. */
@NullMarked
package dev.pghush.rules.internal.text;

import org.jspecify.annotations.NullMarked;
