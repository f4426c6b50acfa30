"""The report of a study: report.html, its figures as PDF, and its summaries as CSV and LaTeX."""
