/** Which notices a rule is about. */
@NullMarked
package dev.pghush.rules.match;

import org.jspecify.annotations.NullMarked;
