_target_: fewlabel.AutoSSL
