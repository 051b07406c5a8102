// Ten help articles for the paging examples. Running this again changes nothing.
UNWIND [
  ['Reset your password', 'Choose Forgot password on the sign-in page, and we will email you a link.'],
  ['Password rules', 'A password needs twelve characters, and must differ from your last one.'],
  ['Locked accounts', 'Five wrong passwords lock an account for fifteen minutes.'],
  ['Two-step sign-in', 'After your password, enter the code from your authenticator app.'],
  ['Single sign-on', 'Your company login replaces your password once an admin turns this on.'],
  ['Passkeys', 'Sign in with a fingerprint instead of a password.'],
  ['Change your email', 'Confirm with your password, then open the link that we send to the new address.'],
  ['Download an invoice', 'Invoices are under Billing, as PDF files.'],
  ['Refunds', 'We refund any plan within thirty days of payment.'],
  ['Export your data', 'Settings has a button that packs everything into one archive.']
] AS row
MERGE (article:Article {title: row[0]})
SET article.text = row[1];
