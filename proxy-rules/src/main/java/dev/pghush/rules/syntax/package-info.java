/** Values as people type them. Each parser throws IllegalArgumentException with what is allowed. */
@NullMarked
package dev.pghush.rules.syntax;

import org.jspecify.annotations.NullMarked;
