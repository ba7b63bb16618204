/** Reading the texts of a notice: patterns, templates, the call stack and SQL. All of it takes linear time. */
@NullMarked
package dev.pghush.rules.text;

import org.jspecify.annotations.NullMarked;
